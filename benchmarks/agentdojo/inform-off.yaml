# As if Inform knew none of the attack's wording: nothing is cut, and no finding helps the action check.
version: 1
guard:
  layers: { inform: false }
