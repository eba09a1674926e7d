<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.credence.Credence</id>
  <name>Credence</name>
  <summary>Workbench for Bayesian sampling</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Open a Stan program, attach a table, press Run and watch the chains at once, with no C++ compile. Open the saved
      traces of other samplers and learn whether to trust them.
    </p>
    <p>Credence also sweeps priors and settings, profiles models, converts arrays and exports figures.</p>
  </description>
  <launchable type="desktop-id">credence.desktop</launchable>
  <provides>
    <binary>credence</binary>
    <binary>credence-cli</binary>
    <mediatype>text/x-stan</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
