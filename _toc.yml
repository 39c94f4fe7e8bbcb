format: jb-book
root: book/intro
parts:
  - caption: Foundations
    chapters:
      - file: book/foundations/hydraulic_system
      - file: book/foundations/fair_evaluation
  - caption: Papers
    chapters:
      - file: book/papers/multichannel_cnn
      - file: book/papers/emd_gru
      - file: book/papers/ema_coattention
      - file: book/papers/negative_selection
      - file: book/papers/kan_search
  - caption: Manual
    chapters:
      - file: book/manual/install
      - file: book/manual/commands
      - file: book/manual/library
      - file: book/manual/data
      - file: book/manual/chapters
      - file: book/manual/speed
      - file: book/manual/api
