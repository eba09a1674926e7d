<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-stan">
    <comment>Stan program</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.stan"/>
  </mime-type>
  <mime-type type="application/x-credence-sweep+json">
    <comment>Credence sweep spec</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="*.sweep.json"/>
  </mime-type>
  <mime-type type="application/x-numpy-array">
    <comment>NumPy array</comment>
    <glob pattern="*.npy"/>
    <glob pattern="*.npz"/>
  </mime-type>
</mime-info>
