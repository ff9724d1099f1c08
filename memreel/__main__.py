from memreel.interfaces.cli import main

main()
