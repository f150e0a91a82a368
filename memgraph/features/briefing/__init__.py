"""What an agent is told before it starts: the brief, the orientation and a task's context."""
