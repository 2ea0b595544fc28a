fragile :- not boxed.
