C     Fixed form as old programs have it.
      PROGRAM LEGACY
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      INCLUDE 'sizes.inc'
      COMMON /GRID/ A(N,N), B(N,N), C(N,N), SCALE
      DIMENSION V(0:N), W(-3:N), E(N+1), F(N)
      EQUIVALENCE (E(2), F(1))
      SQ(X) = X*X + SCALE
      LIMIT(I) = K + I
      SCALE = 0.1
      DO 10 J = 1, N                                ! expect: parallel
      DO 10 I = 1, N
         A(I,J) = MOD(I*7 + J, 11) / 3.0
         B(I,J) = SQ(DBLE(I - J)) /
     &            7 + 1 0
   10 C(I,J) = 0
      PRINT *, I, J
      CALL MULT(N, N-3, N, A, N, B, C)
      K = 0
   20 DO30I=0,N                                     ! expect: parallel
	 V(I) = I + K
	 IF (MOD(I,3) .EQ. 1) GO TO 30
	 W(I-3) = V(I) * 1.E-1
	 LAST = I
   30 CONTINUE
      K = K + 1
      IF (K.LT.3) GOTO 20
      PRINT *, LAST, W(-3), W(N-3), V(N)
      E(1) = 1
      DO 40 I = 1, N                                ! expect: "may change under another name"
         F(I) = E(I) + 1
   40 CONTINUE
      S = 0
      DO 60 J = N, 1, -2
         DO 50 I = 1, N
            S = S + C(I,J) * J
   50    CONTINUE
   60 CONTINUE
      PRINT *, S, F(N), I, J
C     The bound is computed once, though the body changes what it reads.
      K = 120
      DO 70 I = 1, LIMIT(5)                         ! expect: parallel
         K = I - 9
         V(I) = K
   70 CONTINUE
      PRINT *, I, K, V(100)
C     The last is a constant, which a loop with no trips must not store to.
      CALL LASTOF(0, V, 1.5D0)
      CALL SHIFT(N, V(1), V(0))
      PRINT *, V(N)
C     The inner loops end with the outer one, which prints.
      DO 80 K = 1, 2
         PRINT *, A(K,3)
	 T = K; DO 80 J = 1, N                      ! expect: parallel
         DO 80 I = 1, N
   80 A(I,J) = ABS(A(I,J) - B(J,I)) / T
      CALL PATHS(N, A)
      PRINT *, A(3,7), A(N,1)
CGCC$ UNROLL 2
      DO 90 J = 1, N                                ! expect: parallel
         SELECT CASE (MOD(J, 7))
         CASE DEFAULT
            CALL COLUMN(J)
         CASE (1, 3:4)
            C(1,J) = DPROD(J / 3., 0.1) + AMAX0(J, 9)
     &             + MIN1(J / 3., 7.5)
         CASE (6:)
            C(2,J) = J
         END SELECT
   90 CONTINUE
      DO 95 J = 1, N                                ! expect: "not a plain local variable"
   95 CALL ASKEW(J)
      PRINT 99, C
   99 FORMAT (7H DON'T!, 4Z17)
      END

      SUBROUTINE COLUMN(J)
      INCLUDE 'sizes.inc'
      REAL*8 X(N,N), Y(N,N), Z(N,N), A
      COMMON /GRID/ X, Y
      COMMON /GRID/ Z, A
      DO 10 I = 1, N
   10 Z(I,J) = X(I,J) * A + Y(J,I)
      END

      SUBROUTINE ASKEW(J)
      INCLUDE 'sizes.inc'
      REAL*8 A, B, C
      COMMON /GRID/ A(N,N+1), B(N,N-1), C(N,N)
      C(5,J) = B(J,1)
      END

      SUBROUTINE PATHS(N, D)
      REAL*8 D(N,N)
      DO 10 K = 1, N                                ! expect: parallel, "register tiles"
      DO 10 J = 1, N
      DO 10 I = 1, N
   10 IF (D(I,J) .GE. D(I,K) + D(K,J)) D(I,J) = D(I,K) + D(K,J)
      END

      SUBROUTINE MULT(M, N, K, A, LDA, B, C)
      DOUBLE PRECISION A(LDA,*), B(LDA,*), C(LDA,*), TEMP
      DO 30 J = 1, N                                ! expect: parallel, "register tiles"
         DO 20 L = 1, K
            TEMP = 2 * B(L,J)
            DO 10 I = 1, M
               C(I,J) = C(I,J) + TEMP*A(I,L)
   10       CONTINUE
   20    CONTINUE
   30 CONTINUE
      END

      SUBROUTINE LASTOF(N, V, T)
      REAL*8 V(*), T
      DO I = 1, N
         T = V(I) + 1
         V(I) = T
      END DO
      END

      SUBROUTINE SHIFT(N, TO, FROM)
      REAL*8 TO(N), FROM(N)
C$PARAC SERIAL
      DO I = 1, N                                   ! expect: "keeps it serial"
         TO(I) = 2
      END DO
      END
