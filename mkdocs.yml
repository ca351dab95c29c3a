site_name: mr_sim
site_description: A mixed reality simulator for ROS 2
strict: true
use_directory_urls: false
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
extra_css: [site.css]
plugins: [search]
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Overview: index.md
  - install.md
  - Tasks:
      - your-robot.md
      - nav2.md
      - clients.md
      - detector.md
      - regression.md
      - moveit.md
      - study.md
      - plugin.md
  - How it works:
      - concepts.md
      - ros.md
      - Safety: safety.md
      - replay.md
      - world.md
  - What a scene can hold:
      - worlds.md
      - surroundings.md
      - people.md
      - lasers.md
      - cameras.md
      - registration.md
      - manipulation.md
      - Outdoors: outdoors.md
      - faults.md
  - Tools:
      - console.md
      - room.md
      - experiments.md
      - batch.md
      - compare.md
  - Reference:
      - reference.md
      - behaviours.md
      - limits.md
      - fidelity.md
      - performance.md
      - architecture.md
