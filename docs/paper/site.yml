# The Quarto project of the site. Its paths are relative to the checkout's root.
project:
  type: website

website:
  title: semattn
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 3
    contents:
      - {text: Home, href: index.md}
      - {text: The article, href: docs/paper/paper.qmd}
      - section: The study
        contents:
          - {text: 00 Overview, href: notebooks/00_overview.ipynb}
          - {text: 01 The data, href: notebooks/01_data.ipynb}
          - section: La
            contents:
              - {text: 02 The model, href: notebooks/02_tree_attention.ipynb}
              - {text: 03 Highlights and summaries, href: notebooks/03_attention_figures.ipynb}
              - {text: 04 Clusters and topics, href: notebooks/04_cluster_topics.ipynb}
              - {text: 12 Suggested next steps, href: notebooks/12_la_next_steps.ipynb}
          - section: Zhuang and Chang
            contents:
              - {text: 05 The model and its losses, href: notebooks/05_loss_comparison.ipynb}
              - {text: 06 Ablations, href: notebooks/06_embedding_ablation.ipynb}
              - {text: 07 SemEval-2017, href: notebooks/07_sts2017.ipynb}
          - {text: "08 Is attention faithful?", href: notebooks/08_is_attention_faithful.ipynb}
          - {text: 13 Add a loss and an encoder, href: notebooks/13_your_own_model.ipynb}
      - section: Manual
        contents:
          - OTHER_PAGES  # The build puts every page here that has no other place in the menu.
      - section: Extensions
        contents:
          - EXTENSION_PAGES  # The build puts the pages of docs/extensions/ here.
          - {text: 09 Pretrained encoders, href: notebooks/09_beyond_the_papers.ipynb}
          - {text: 10 Explore your texts, href: notebooks/10_explore_your_texts.ipynb}
          - {text: 11 Train on your pairs, href: notebooks/11_train_your_own.ipynb}
          - {text: 14 Why two texts match, href: notebooks/14_explaining_pairs.ipynb}

# The pages are written for GitHub and Jupyter, so headings get the anchors that they have there.
from: markdown+gfm_auto_identifiers+lists_without_preceding_blankline

execute:
  enabled: false

format:
  html:
    css: docs/paper/site.css
    include-after-body:
      - docs/paper/scrolling.html
      - docs/paper/enlarging.html
      - docs/paper/folding.html
      - docs/paper/navigation.html
    code-tools: {source: false, toggle: true}
    toc: true
    grid: {body-width: 1000px, margin-width: 220px}  # Wide enough for a line of code.
    # Browsers draw MathML themselves, where MathJax would be loaded from the web.
    html-math-method: mathml
    html-table-processing: none
    format-links: false
