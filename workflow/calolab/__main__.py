from calolab.commands.cli import main

main()
