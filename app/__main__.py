from maizewatch.cli import main

main()
