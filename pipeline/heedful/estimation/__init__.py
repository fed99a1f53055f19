"""Estimation on the marginal likelihood, with every person's traits integrated out."""
