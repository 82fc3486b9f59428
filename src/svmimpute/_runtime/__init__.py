"""What any long call needs: tasks on threads, a progress bar, and files written whole."""
