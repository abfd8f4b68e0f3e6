from gqbe_app.cli import main

main()
