#modeh(parent(var(person))).
#modeb(1, child(var(person), var(person)), (positive)).
#maxv(1).

#pos(ann, {parent(ann)}, {parent(bob)}, {child(bob, ann).}).
#pos(alone, {}, {parent(cy)}).
