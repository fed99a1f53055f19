"""The results that the two papers print.

Ulitzsch et al., "Using Response Times for Joint Modeling of Careless Responding and Attentive Response Styles":
Table 4 and the text above it.
Schoenmakers, Tijmstra, Vermunt and Bolsinova (2023), "Correcting for Extreme Response Style: Model Choice Matters",
Educational and Psychological Measurement, doi:10.1177/00131644231155838: Tables 2 to 4.
"""

import pandas as pd

# Ulitzsch et al.: the median posterior mean over the converged data sets, and its quartiles.
_RECOVERY = {
    "careless_rate": (0.06, 0.05, 0.07),
    "sd[speed]": (0.20, 0.20, 0.21),
    "sd[ers]": (0.56, 0.52, 0.60),
    "cor[speed,ers]": (-0.20, -0.25, -0.14),
    "cor[speed,s1]": (0.00, -0.03, 0.04),
    "cor[ers,s1]": (0.00, -0.07, 0.07),
    "cor[s1,s2]": (0.40, 0.38, 0.44),
    "distance_effect": (0.05, 0.04, 0.06),
    "careless_share[1 of 4]": (0.24, 0.20, 0.27),
    "discrimination[s1_1]": (1.05, 0.95, 1.16),
    "time_sd": (0.49, 0.49, 0.50),
    "careless_time_mean": (0.70, 0.61, 0.77),
    "careless_time_sd": (1.24, 1.17, 1.29),
}
CORRELATIONS_WITH_TRUTH = {"threshold": 0.99, "time_intensity": 0.98}

# Schoenmakers et al. Generating model, ERS difference, items and middle threshold: the bias in the second group's
# mean and variance when fitted by the MNRM, the IRTree and the GPCM.
_ERS_BIAS = {
    ("gpcm", 0, 10, 0): ((-0.002, 0.005), (-0.002, 0.006), (-0.002, 0.006)),
    ("gpcm", 0, 10, 1): ((0.003, 0.017), (0.004, 0.014), (0.004, 0.017)),
    ("gpcm", 0, 20, 0): ((0.003, 0.007), (0.002, 0.008), (0.002, 0.006)),
    ("gpcm", 0, 20, 1): ((0.001, 0.006), (0.002, 0.004), (0.002, 0.005)),
    ("mnrm", -1, 10, 0): ((0.000, 0.015), (-0.001, -0.238), (-0.001, -0.585)),
    ("mnrm", -1, 10, 1): ((0.000, 0.013), (0.147, -0.250), (0.324, -0.541)),
    ("mnrm", -1, 20, 0): ((-0.003, 0.006), (-0.005, -0.268), (-0.004, -0.577)),
    ("mnrm", -1, 20, 1): ((-0.005, 0.022), (0.145, -0.265), (0.317, -0.521)),
    ("mnrm", 0, 10, 0): ((0.002, 0.008), (0.000, 0.007), (0.000, 0.005)),
    ("mnrm", 0, 10, 1): ((0.001, 0.015), (0.001, 0.014), (0.002, 0.010)),
    ("mnrm", 0, 20, 0): ((-0.001, 0.022), (-0.006, 0.015), (-0.003, 0.009)),
    ("mnrm", 0, 20, 1): ((0.001, 0.022), (-0.001, 0.016), (-0.001, 0.011)),
    ("mnrm", 1, 10, 0): ((0.003, -0.002), (0.002, 0.359), (0.003, 1.414)),
    ("mnrm", 1, 10, 1): ((-0.002, 0.019), (-0.192, 0.401), (-0.507, 1.251)),
    ("mnrm", 1, 20, 0): ((0.001, 0.040), (-0.005, 0.419), (-0.006, 1.330)),
    ("mnrm", 1, 20, 1): ((0.005, 0.036), (-0.196, 0.420), (-0.471, 1.108)),
    ("irtree", -1, 10, 0): ((0.003, 0.354), (0.001, 0.012), (0.002, -0.491)),
    ("irtree", -1, 10, 1): ((-0.185, 0.372), (-0.004, 0.005), (0.259, -0.464)),
    ("irtree", -1, 20, 0): ((-0.003, 0.386), (-0.004, 0.011), (-0.002, -0.474)),
    ("irtree", -1, 20, 1): ((-0.197, 0.401), (-0.010, 0.008), (0.248, -0.436)),
    ("irtree", 0, 10, 0): ((0.001, 0.017), (0.000, 0.015), (0.002, 0.015)),
    ("irtree", 0, 10, 1): ((0.000, 0.013), (-0.001, 0.011), (-0.001, 0.012)),
    ("irtree", 0, 20, 0): ((0.002, 0.020), (-0.002, 0.012), (0.001, 0.009)),
    ("irtree", 0, 20, 1): ((0.001, 0.018), (-0.002, 0.012), (-0.004, 0.015)),
    ("irtree", 1, 10, 0): ((-0.003, -0.271), (-0.002, 0.008), (-0.001, 0.899)),
    ("irtree", 1, 10, 1): ((0.182, -0.295), (0.001, 0.008), (-0.343, 0.847)),
    ("irtree", 1, 20, 0): ((-0.002, -0.276), (0.000, 0.008), (-0.001, 0.799)),
    ("irtree", 1, 20, 1): ((0.199, -0.285), (-0.001, 0.010), (-0.323, 0.744)),
}
ERS_FACTORS = ["generating", "ers_difference", "items", "middle_threshold"]
ERS_MODELS = ("mnrm", "irtree", "gpcm")
ERS_CONDITIONS = tuple(dict(zip(ERS_FACTORS, levels, strict=True)) for levels in _ERS_BIAS)


def recovery() -> pd.DataFrame:
    rows = [(name, *values) for name, values in _RECOVERY.items()]
    return pd.DataFrame(rows, columns=["name", "published", "published_q1", "published_q3"])


def ers_bias() -> pd.DataFrame:
    rows = [
        (*levels, model, *biases)
        for levels, by_model in _ERS_BIAS.items()
        for model, biases in zip(ERS_MODELS, by_model, strict=True)
    ]
    return pd.DataFrame(rows, columns=[*ERS_FACTORS, "model", "mean_published", "variance_published"])
