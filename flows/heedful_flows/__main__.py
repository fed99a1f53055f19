from heedful_flows.cli import main

main()
