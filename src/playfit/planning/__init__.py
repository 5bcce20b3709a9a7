"""What a planned experiment can show, found by simulating it: `recover` and `power`."""
