      PARAMETER (N = 150)
