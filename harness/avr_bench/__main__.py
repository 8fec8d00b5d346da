from avr_bench.cli import main

raise SystemExit(main())
