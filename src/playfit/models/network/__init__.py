"""The recurrent network, which measures how well choices can be predicted at all."""
