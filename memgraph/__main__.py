from memgraph.app.main import main

main()
