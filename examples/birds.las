% Which animals fly? The answer is a rule with an exception.

% What we already know.
bird(X) :- penguin(X).

bird(robin).
bird(swift).
penguin(emperor).
fish(salmon).

% The rules that may be learned: `flies` in the head, and the others in the body,
% with or without `not`.
#modeh(flies(var(animal))).
#modeb(1, bird(var(animal))).
#modeb(1, penguin(var(animal))).
#modeb(1, fish(var(animal))).
#maxv(1).

% Each example names the atoms that must hold, then the atoms that must not.
#pos(garden, {flies(robin), flies(swift)}, {}).
#pos(sea, {}, {flies(emperor), flies(salmon)}).

% A third part adds facts for this example alone.
#pos(visitors, {flies(heron)}, {flies(gentoo)}, { bird(heron). penguin(gentoo). }).
