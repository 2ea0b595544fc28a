% Which strokes make this letter? The context of an example is an 8x8 bitmap, and each answer set
% fits straight strokes to it. The `#best` examples show how an A is meant to be drawn.
% Try `las learn examples/letters.las`, then `las recommend examples/letters.las --example unseen`.
%! options: --weights --max-wc-length=1

% A stroke starts at (X,Y), runs L more pixels in a direction, and lies on ink.
direction(across, 1,0). direction(down, 0,1). direction(falling, 1,1). direction(rising, 1,-1).
run(X,Y,D,0) :- ink(X,Y), direction(D,_,_).
run(X,Y,D,L+1) :- run(X,Y,D,L), direction(D,A,B), ink(X+(L+1)*A, Y+(L+1)*B).
1 { stroke(S,X,Y,D,L) : run(X,Y,D,L), L >= 2 } 1 :- strokes(N), S = 1..N.

goes(S,D) :- stroke(S,_,_,D,_).
point(S,head,X,Y) :- stroke(S,X,Y,_,_).
point(S,tail,X+L*A,Y+L*B) :- stroke(S,X,Y,D,L), direction(D,A,B).
point(S,middle,X+I*A,Y+I*B) :- stroke(S,X,Y,D,L), direction(D,A,B), I = 1..L-1.
covered(X,Y) :- point(_,_,X,Y).
meets(S,P,T,Q) :- point(S,P,X,Y), point(T,Q,X,Y), S < T.

% Where marks fall on one cell, the greatest is drawn: stray ink shows as 0.
draw(X,Y,0) :- ink(X,Y).
draw(X,Y,S) :- point(S,_,X,Y).
#show stroke/5. #show draw/3.

% The features: the ink that is covered, each stroke's direction, and where strokes meet.
1 ~ :~ covered(X,Y). [-1@1, X, Y]
#modeo(goes(const(stroke), const(direction)), (positive)).
#modeo(meets(const(stroke), const(part), const(stroke), const(part)), (positive)).
#constant(stroke, 1..5).
#constant(direction, (across; down; falling; rising)).
#constant(part, (head; middle; tail)).
#weight(1).
#maxp(1).

#best(plain, {stroke(1,2,1,down,7), stroke(2,2,1,across,4), stroke(3,6,1,down,7), stroke(4,2,4,across,4)}, {}, {
  strokes(4). ink(2,1..8). ink(6,1..8). ink(2..6,1). ink(2..6,4).
}).
#best(overshot, {stroke(1,2,2,down,5), stroke(2,2,2,across,5), stroke(3,7,2,down,5), stroke(4,2,5,across,5)}, {}, {
  strokes(4). ink(2,1..7). ink(7,2..7). ink(2..7,2). ink(1..8,5).
}).
#best(smudged, {stroke(1,3,2,down,6), stroke(2,3,2,across,3), stroke(3,6,2,down,6), stroke(4,3,6,across,3)}, {}, {
  strokes(4). ink(3,2..8). ink(6,1..8). ink(2..7,2). ink(3..6,6). ink(4,3). ink(8,8).
}).

#pos(unseen, {}, {}, {
  strokes(4). ink(2,2..8). ink(7,1..8). ink(1..7,2). ink(2..8,5). ink(4,7). ink(3,3).
}).
