% Which directed graphs have a Hamiltonian cycle: a round trip through every node?
% Two of the labels below are wrong, and the learner finds out which.

%! options: -ml=2

% A route is any set of edges. It forks where it leaves a node twice.
{ in(X,Y) } :- edge(X,Y).
fork(X) :- in(X,Y), in(X,Z), Y != Z.

% Learn what it means to reach a node from node 1, and which routes to rule out.
#modeh(reach(var(node))).
#modeb(1, in(1, var(node)), (positive)).
#modeb(1, in(var(node), var(node)), (positive, anti_reflexive)).
#modeb(1, reach(var(node))).
#modeb(1, node(var(node)), (positive)).
#modeb(1, fork(var(node)), (positive)).
#maxv(2).

% A positive graph must keep some route. Giving up on an example costs 3, as much as
% a rule of three literals.
#pos(pair@3, {}, {}, { node(1..2). edge(1,2; 2,1). }).
#pos(triangle@3, {}, {}, { node(1..3). edge(1,2; 2,3; 3,1). }).
#pos(reversed@3, {}, {}, { node(1..3). edge(1,3; 3,2; 2,1). }).
#pos(square@3, {}, {}, { node(1..4). edge(1,2; 2,3; 3,4; 4,1). }).
#pos(crossed@3, {}, {}, { node(1..4). edge(1,3; 3,2; 2,4; 4,1). }).
#pos(chord@3, {}, {}, { node(1..3). edge(1,2; 2,3; 3,1; 1,3). }).
#pos(looped@3, {}, {}, { node(1..3). edge(1,2; 2,3; 3,1; 2,2). }).
#pos(ladder@3, {}, {}, { node(1..4). edge(1,2; 2,3; 3,4). }).
#pos(diagonal@3, {}, {}, { node(1..4). edge(1,2; 2,3; 3,4; 4,1; 2,4). }).
#pos(two_ways@3, {}, {}, { node(1..3). edge(1,2; 2,1; 2,3; 3,2; 1,3). }).
#pos(pentagon@3, {}, {}, { node(1..5). edge(1,2; 2,3; 3,4; 4,5; 5,1). }).
#pos(shortcut@3, {}, {}, { node(1..4). edge(1,4; 4,3; 3,2; 2,1; 3,1). }).

% A negative graph must keep none.
#neg(one_way@3, {}, {}, { node(1..2). edge(1,2). }).
#neg(path@3, {}, {}, { node(1..3). edge(1,2; 2,3). }).
#neg(lasso@3, {}, {}, { node(1..3). edge(1,2; 2,3; 3,2). }).
#neg(long_lasso@3, {}, {}, { node(1..4). edge(1,2; 2,3; 3,4; 4,2). }).
#neg(star@3, {}, {}, { node(1..3). edge(1,2; 2,1; 1,3; 3,1). }).
#neg(kite@3, {}, {}, { node(1..4). edge(1,2; 2,4; 4,3; 3,1; 1,4). }).
#neg(chain@3, {}, {}, { node(1..3). edge(1,2; 2,1; 2,3; 3,2). }).
#neg(bow_tie@3, {}, {}, { node(1..4). edge(1,2; 2,3; 3,1; 3,4; 4,3). }).
#neg(two_rings@3, {}, {}, { node(1..4). edge(1,2; 2,1; 3,4; 4,3). }).
#neg(dead_end@3, {}, {}, { node(1..4). edge(1,2; 2,3; 3,1; 3,4). }).
#neg(no_entry@3, {}, {}, { node(1..4). edge(1,2; 2,3; 3,1; 4,1). }).
#neg(stay_home@3, {}, {}, { node(1..3). edge(1,1; 2,3; 3,2). }).
#neg(side_loop@3, {}, {}, { node(1..3). edge(1,2; 2,1; 3,3; 2,3). }).
