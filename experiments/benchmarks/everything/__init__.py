"""Time every public function, command and experiment, cold and warm, on inputs of three sizes."""
