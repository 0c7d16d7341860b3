- id: rwconform-check
  name: rwconform check
  description: Predict whether RisingWave accepts the changed SQL files. It needs rwconform on PATH.
  entry: rwconform check
  args: [--context, .]
  language: system
  files: (?i)\.(sql|slt)$
  require_serial: true
