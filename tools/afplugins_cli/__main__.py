from afplugins_cli.main import main

main(prog_name='afplugins')
