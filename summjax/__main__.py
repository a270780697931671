from summjax.cli import main

main()
