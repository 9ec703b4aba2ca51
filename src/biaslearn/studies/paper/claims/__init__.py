"""How a study's scores compare with the paper's cells and claims."""
