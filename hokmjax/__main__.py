from hokmjax.cli.main import main

main()
