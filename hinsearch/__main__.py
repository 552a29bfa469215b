from hinsearch.cli.main import main

main()
