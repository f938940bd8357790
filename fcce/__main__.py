from fcce.cli import main

main()
