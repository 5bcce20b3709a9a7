"""What belongs to one paper alone, written as a user of the library would."""
