% Grounding the context takes days and little memory, and cannot be interrupted.
#modeh(p).
#pos({p}, {}, {
  n(1..3000).
  q :- n(A), n(B), n(C), n(D), A + B + C + D < 0.
}).
