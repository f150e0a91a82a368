from memgraph.app.start import main

main()
