// One explicit step of the heat equation at a cell, from its four neighbours.
inline float stepped(float here, float north, float south, float west, float east, float dt) {
  return here + dt * ((north + south) + (west + east) - 4.0f * here);
}
