from spikescape.cli import main

main(prog_name="spikescape")
