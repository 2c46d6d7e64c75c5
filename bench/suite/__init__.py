"""The parts of bench/all.sh. Each defines `generate_rows`, and runs in its own process."""
