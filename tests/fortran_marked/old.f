      PROGRAM OLD
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(200), B(200, 200)
      S = 0
      DO 5 J = 1, 200
      DO 5 I = 1, 200
    5 B(I, J) = I - J
      GO TO 7
C$PARAC PARALLEL PRIVATE(T)
C$PARAC&  REDUCTION(+: S)
    7 DO 10 I = 1, 200 ! expect: parallel
         CALL STEP(I, T)
         IF (T .LT. 0.5D0) GO TO 10
         DO 8 J = 1, 200
            B(J, I) = B(J, I) * T
    8    CONTINUE
         S = S + T
   10 CONTINUE
C$OMP PARALLEL DO
c$parac parallel reduction(+: s)
      DO 20 I = 1, 200 ! expect: parallel
         CALL STEP(I + 1, A(I))
   20 S = S + A(I)
      PRINT *, S, A(200), B(7, 9), I
      END

      SUBROUTINE STEP(I, T)
      DOUBLE PRECISION T, W(9000)
      CHARACTER*9 TEXT
      WRITE (TEXT, '(I9)') I
      READ (TEXT, *) K
      DO 10 J = 1, 9000
   10 W(J) = 1D0 / (K + J)
      T = W(1) * 100 + W(9000 - K)
      END
