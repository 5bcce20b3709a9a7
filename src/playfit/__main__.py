from playfit.cli import main

main()
