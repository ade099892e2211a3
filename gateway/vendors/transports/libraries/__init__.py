"""Memory libraries in this process, reached through the routes of their vendors' servers."""
