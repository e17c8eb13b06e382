from vocabscale import main

main()
