"""What each command does. The module of the same name in `grammar` declares its flags."""
