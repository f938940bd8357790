"""What Estelle means: firing one transition in one configuration."""
