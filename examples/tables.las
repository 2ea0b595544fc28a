% Where do the tables of a small cafe go? Each answer set is a layout, and is drawn as a picture.
% Try `las elicit --ask improvement` on a copy, and then `more at(X,Y), window(X,Y)`.
%! options: --weights

cell(1..7, 1..5).
door(1, 3).
bar(7, 1..2).
window(2..6, 5).

4 { at(X,Y) : cell(X,Y) } 6.

% Tables leave the door and the bar free, and do not touch.
beside(X,Y, A,B) :- cell(X,Y), cell(A,B), |X-A| <= 1, |Y-B| <= 1.
:- at(X,Y), door(A,B), beside(X,Y, A,B).
:- at(X,Y), bar(X,Y).
:- at(X,Y), at(A,B), beside(X,Y, A,B), (X,Y) < (A,B).

wall(X,Y) :- cell(X,Y), X = (1; 7).
wall(X,Y) :- cell(X,Y), Y = (1; 5).
by_bar(X,Y) :- beside(X,Y, A,B), bar(A,B).
aisle(X,Y) :- cell(X,Y), door(_,Y).

% `draw(Column, Row, Mark)` makes the picture.
draw(X,Y, "T") :- at(X,Y).
draw(X,Y, "D") :- door(X,Y).
draw(X,Y, "B") :- bar(X,Y).
draw(X,Y+1, "=") :- window(X,Y).
#show at/2. #show draw/3.

1 ~ :~ at(X,Y). [1@1, X, Y, tables]
2 ~ :~ at(X,Y), window(X,Y). [1@1, X, Y, view]
2 ~ :~ at(X,Y), wall(X,Y). [1@1, X, Y, wall]
2 ~ :~ at(X,Y), by_bar(X,Y). [1@1, X, Y, bar]
2 ~ :~ at(X,Y), aisle(X,Y). [1@1, X, Y, aisle]
2 ~ :~ at(X,Y), at(X+2,Y). [1@1, X, Y, row]
2 ~ :~ at(X,Y), at(X,Y+2). [1@1, X, Y, column]
