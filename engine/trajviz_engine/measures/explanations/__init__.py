"""How each measure explains itself. Nothing here is imported until an explanation is asked for."""
