% Which parcels are fragile? One label is HTML, which an editor must show as text.
boxed :- packing(box).

#modeh(fragile).
#modeb(1, label(const(text)), (positive)).
#modeb(1, boxed).
#constant(text, "<img src=x onerror=alert(1)>").
#constant(text, "plain").

#pos(vase@5, {fragile}, {}, { label("<img src=x onerror=alert(1)>"). packing(bag). }).
#pos(lamp@5, {}, {fragile}, { label("<img src=x onerror=alert(1)>"). packing(box). }).
#pos(book@5, {}, {fragile}, { label("plain"). packing(bag). }).
#pos(anvil@1, {fragile}, {}, { label("plain"). packing(bag). }).
