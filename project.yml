title: spacy-noisyner
description: >
  Train an entity recogniser from noisy labels with SCDL or the medical system, and package it.
  To change a var, give the folder too:
  `spacy project run train-scdl . --vars.dataset wikigold`.

# The plugin then has `spacy project run` keep 1.10, quotation marks and backslashes in a var as
# they are, and refuse a mistyped var. In a script, put each var in "...", but for the *_args.
vars_as_typed: true

vars:
  # sample, wikigold, webpage, twitter, conll03, bc5cdr or cmedqaner. With files of your own, any
  # name: it only names the folders under corpus/ and training/.
  dataset: sample
  # Where the data sets lie, a folder each.
  data_dir: assets
  # Your own files, in any supported format. Only train is needed. With terms, it is raw text.
  train: ""
  dev: ""
  test: ""
  terms: ""
  # Trusted labels. They replace their noisy copies, and the model finishes on them.
  clean: ""
  lang: en
  # The name of a recipe, or the path of a config.
  config: configs/scdl.cfg
  gpu_id: -1
  # A hub name or a folder, in place of the language's default encoders.
  encoder: ""
  # More arguments for `noisyner train`: --vars.train_args "--overwrite --seed 1"
  train_args: ""
  # Reading flags for train, dev, test, terms and clean: --vars.convert_args "--encoding gb18030"
  convert_args: ""
  # A folder or zip of correction dictionaries to pack into the pipeline.
  corrections: ""
  # A term list to pack, so that entities get its IDs. Whoever has the wheel can read it.
  packed_terms: ""
  name: noisyner_scdl
  version: 0.1.0

  # For train-medical, which shares data_dir, gpu_id, encoder, packed_terms, version and both args
  # vars. Set one like this: --vars.medical.folds 10
  medical:
    dataset: medical-sample
    # Your own files, such as those of CCKS. Only test may be left out.
    train: ""
    dev: ""
    test: ""
    # Raw text on which each member self-trains, such as assets/medical-sample/unlabelled.txt.
    unlabelled: ""
    lang: zh
    # For an ensemble of several recipes, add the others: --vars.train_args "--recipe medical-crf"
    config: configs/medical-lexicon.cfg
    folds: 5
    # More arguments for `noisyner crossval`. "" packs the folds' vote, in place of one network
    # trained on all the data.
    crossval_args: --refit
    # More arguments for `noisyner corrections`: --vars.medical.corrections_args "--exact"
    corrections_args: ""
    # The dictionaries to pack: the derived ones, a folder of your own, or "" for none. Derived
    # entries are left out if they lower the score on dev.
    corrections: training/${vars.medical.dataset}/corrections
    name: noisyner_medical

directories: [corpus, training, metrics, packages]

workflows:
  train-scdl: [convert, train, assemble, evaluate, package]
  demo: [convert, demo-train, install, compare]
  train-medical:
    - medical-convert
    - medical-crossval
    - medical-corrections
    - medical-assemble
    - medical-evaluate
    - medical-package

# No command lists outputs, so none is skipped. `noisyner train` knows when it has finished before.
commands:
  - name: convert
    help: Verify the data, label raw text from its term list, and write DocBins
    script:
      - >-
        python -m spacy_noisyner prepare "${vars.dataset}" --data-dir "${vars.data_dir}"
        --train "${vars.train}" --dev "${vars.dev}" --test "${vars.test}" --terms "${vars.terms}"
        --lang ${vars.lang} -o "corpus/${vars.dataset}" ${vars.convert_args}

  - name: train
    help: Train the recipe, or resume it
    script:
      - >-
        python -m spacy_noisyner project train "corpus/${vars.dataset}" --clean "${vars.clean}"
        --recipe "${vars.config}" --lang ${vars.lang} --encoder "${vars.encoder}"
        --gpu-id ${vars.gpu_id} -o "training/${vars.dataset}" ${vars.train_args}

  - name: assemble
    help: Add the correction dictionaries and the list of IDs, if there are any
    script:
      - >-
        python -m spacy_noisyner project assemble "training/${vars.dataset}/model-best"
        "corpus/${vars.dataset}" --corrections "${vars.corrections}"
        --terms "${vars.packed_terms}" -o "training/${vars.dataset}/pipeline"

  - name: evaluate
    help: Score the model on the test set, and stop if it loses to its term list
    script:
      - >-
        python -m spacy_noisyner project evaluate "training/${vars.dataset}/pipeline"
        "corpus/${vars.dataset}" --terms "${vars.terms}" --gpu-id ${vars.gpu_id}
        --made-from "training/${vars.dataset}/model-best" --made-from "${vars.corrections}"
        --made-from "${vars.packed_terms}"
        -o "metrics/${vars.dataset}"

  - name: package
    help: Build the model's wheel
    script:
      - >-
        python -m spacy_noisyner project package "training/${vars.dataset}/pipeline"
        --made-from "training/${vars.dataset}/model-best" --made-from "${vars.corrections}"
        --made-from "${vars.packed_terms}"
        --name "${vars.name}" --version "${vars.version}" -o packages

  - name: demo-train
    help: Train on the sample with a short schedule, and build the model's wheel
    script:
      - >-
        python -m spacy_noisyner project train "corpus/${vars.dataset}" --recipe "${vars.config}"
        --encoder "${vars.encoder}" --gpu-id ${vars.gpu_id} -o training/demo
        --training.max_epochs 4 --schedule.evaluations 4 ${vars.train_args}
      - >-
        python -m spacy_noisyner project package training/demo/model-best
        --name "${vars.name}" --version "${vars.version}" -o packages

  - name: install
    help: Install the model's wheel
    script:
      - >-
        python -m pip install --no-deps --force-reinstall
        packages/${vars.lang}_${vars.name}-${vars.version}/dist/${vars.lang}_${vars.name}-${vars.version}-py3-none-any.whl

  - name: compare
    help: Load the installed model by name, and score it beside the sample's term list
    script:
      - >-
        python -m spacy_noisyner evaluate ${vars.lang}_${vars.name} assets/sample/test.jsonl
        --terms assets/sample/terms.csv --train "corpus/${vars.dataset}/train.spacy"
        --report metrics/demo.html

  - name: medical-convert
    help: Verify the data, and write DocBins
    script:
      - >-
        python -m spacy_noisyner prepare "${vars.medical.dataset}" --data-dir "${vars.data_dir}"
        --train "${vars.medical.train}" --dev "${vars.medical.dev}" --test "${vars.medical.test}"
        --lang ${vars.medical.lang} -o "corpus/${vars.medical.dataset}" ${vars.convert_args}

  - name: medical-crossval
    help: Train the folds and the final ensemble, or resume them
    deps: ["corpus/${vars.medical.dataset}/dev.spacy"]
    script:
      - >-
        python -m spacy_noisyner crossval "corpus/${vars.medical.dataset}/train.spacy"
        --dev "corpus/${vars.medical.dataset}/dev.spacy" --unlabelled "${vars.medical.unlabelled}"
        --recipe "${vars.medical.config}" --folds ${vars.medical.folds} --lang ${vars.medical.lang}
        --encoder "${vars.encoder}" --gpu-id ${vars.gpu_id} -o "training/${vars.medical.dataset}"
        ${vars.medical.crossval_args} ${vars.train_args}

  - name: medical-corrections
    help: Derive the correction dictionaries from the out-of-fold predictions
    script:
      - >-
        python -m spacy_noisyner corrections "corpus/${vars.medical.dataset}/train.spacy"
        --predictions "training/${vars.medical.dataset}/out-of-fold.spacy"
        --dev "corpus/${vars.medical.dataset}/dev.spacy"
        --lang ${vars.medical.lang} -o "training/${vars.medical.dataset}/corrections"
        ${vars.medical.corrections_args}

  - name: medical-assemble
    help: Add the correction dictionaries to the ensemble, unless the derived ones do harm on dev
    script:
      - >-
        python -m spacy_noisyner project assemble "training/${vars.medical.dataset}/model-best"
        "corpus/${vars.medical.dataset}" --corrections "${vars.medical.corrections}"
        --terms "${vars.packed_terms}" -o "training/${vars.medical.dataset}/pipeline"

  - name: medical-evaluate
    help: Score the pipeline on the test set
    script:
      - >-
        python -m spacy_noisyner project evaluate "training/${vars.medical.dataset}/pipeline"
        "corpus/${vars.medical.dataset}" --made-from "training/${vars.medical.dataset}/model-best"
        --made-from "${vars.medical.corrections}" --gpu-id ${vars.gpu_id}
        --made-from "${vars.packed_terms}"
        -o "metrics/${vars.medical.dataset}"

  - name: medical-package
    help: Build the pipeline's wheel
    script:
      - >-
        python -m spacy_noisyner project package "training/${vars.medical.dataset}/pipeline"
        --made-from "training/${vars.medical.dataset}/model-best"
        --made-from "${vars.medical.corrections}"
        --made-from "${vars.packed_terms}"
        --name "${vars.medical.name}" --version "${vars.version}" -o packages

# Other people's data, for research. docs/benchmarks.md gives the credits and the terms of use.
assets:
  - dest: assets/bc5cdr/dict_core.txt
    url: https://raw.githubusercontent.com/shangjingbo1226/AutoNER/75f8d092a5bf83fabf4ac4e879fab9120bbcd083/data/BC5CDR/dict_core.txt
    checksum: "036dcad3a240edd42d444437a27e0b29"
    extra: true
  - dest: assets/cmedqaner/dev.txt
    url: https://raw.githubusercontent.com/alibaba-research/ChineseBLUE/52eefc9d5cb1839348546c8a473c633d4d9d60a8/data/cMedQANER/dev.txt
    checksum: "c9017153fe4e7c3e9a8b2bf23b464bd8"
    extra: true
  - dest: assets/cmedqaner/test.txt
    url: https://raw.githubusercontent.com/alibaba-research/ChineseBLUE/52eefc9d5cb1839348546c8a473c633d4d9d60a8/data/cMedQANER/test.txt
    checksum: "764ab2cf158632c2061c775101965bfa"
    extra: true
  - dest: assets/cmedqaner/train.txt
    url: https://raw.githubusercontent.com/alibaba-research/ChineseBLUE/52eefc9d5cb1839348546c8a473c633d4d9d60a8/data/cMedQANER/train.txt
    checksum: "998c1f172b05254369eee1d6b7e793f7"
    extra: true
  - dest: assets/conll03/test_label_true.txt
    url: https://raw.githubusercontent.com/yumeng5/RoSTER/bdbba2df3868d85f55e59958bb04b45f7a668ac6/data/conll/test_label_true.txt
    checksum: "623bf860ef63c91db769c988b12e8bc6"
    extra: true
  - dest: assets/conll03/test_text.txt
    url: https://raw.githubusercontent.com/yumeng5/RoSTER/bdbba2df3868d85f55e59958bb04b45f7a668ac6/data/conll/test_text.txt
    checksum: "ce3dda6155d6f602061d08d16751c6cd"
    extra: true
  - dest: assets/conll03/train_label_dist.txt
    url: https://raw.githubusercontent.com/yumeng5/RoSTER/bdbba2df3868d85f55e59958bb04b45f7a668ac6/data/conll/train_label_dist.txt
    checksum: "2232601e9f4d2d7a77c2c79f2e1790ae"
    extra: true
  - dest: assets/conll03/train_label_true.txt
    url: https://raw.githubusercontent.com/yumeng5/RoSTER/bdbba2df3868d85f55e59958bb04b45f7a668ac6/data/conll/train_label_true.txt
    checksum: "31c592c2a7c8e5c875f1079651c62964"
    extra: true
  - dest: assets/conll03/train_text.txt
    url: https://raw.githubusercontent.com/yumeng5/RoSTER/bdbba2df3868d85f55e59958bb04b45f7a668ac6/data/conll/train_text.txt
    checksum: "3fbbc71ccc75804c9fe914bbecdb30b5"
    extra: true
  - dest: assets/conll03/valid_label_true.txt
    url: https://raw.githubusercontent.com/yumeng5/RoSTER/bdbba2df3868d85f55e59958bb04b45f7a668ac6/data/conll/valid_label_true.txt
    checksum: "85cddf5b8017b22fc9ac93c5c29f082c"
    extra: true
  - dest: assets/conll03/valid_text.txt
    url: https://raw.githubusercontent.com/yumeng5/RoSTER/bdbba2df3868d85f55e59958bb04b45f7a668ac6/data/conll/valid_text.txt
    checksum: "429c8bc2255bbb51613292ae743f4747"
    extra: true
  - dest: assets/twitter/dev.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/twitter_distant/dev.json
    checksum: "cd756bd0395512d448ff3bbc1b09d941"
    extra: true
  - dest: assets/twitter/tag_to_id.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/twitter_distant/tag_to_id.json
    checksum: "83a958850b47186a71a7ec5985eb3d05"
    extra: true
  - dest: assets/twitter/test.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/twitter_distant/test.json
    checksum: "35a4bf1c49dacc957119b95aef4ccaf8"
    extra: true
  - dest: assets/twitter/train.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/twitter_distant/train.json
    checksum: "616fb4de5a67baf2c78c552793b3614f"
    extra: true
  - dest: assets/webpage/dev.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/webpage_distant/dev.json
    checksum: "bb98d680992404729eaff43222f9ee3d"
    extra: true
  - dest: assets/webpage/tag_to_id.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/webpage_distant/tag_to_id.json
    checksum: "9ee1a9a527f8d6fa38f0f0b1cfb9c7a6"
    extra: true
  - dest: assets/webpage/test.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/webpage_distant/test.json
    checksum: "603794cf94d9495050e3819c6d6e96bf"
    extra: true
  - dest: assets/webpage/train.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/webpage_distant/train.json
    checksum: "6dfaafc16a3fc88107673cdedd1bded7"
    extra: true
  - dest: assets/wikigold/dev.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/wikigold_distant/dev.json
    checksum: "7fae3f898dbee6c4d00b25c0b880c555"
    extra: true
  - dest: assets/wikigold/tag_to_id.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/wikigold_distant/tag_to_id.json
    checksum: "8987f4c72e477e6d8154d2f95c2e3694"
    extra: true
  - dest: assets/wikigold/test.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/wikigold_distant/test.json
    checksum: "602b96bf8f0f2c1a328e8ef4524cd19a"
    extra: true
  - dest: assets/wikigold/train.json
    url: https://raw.githubusercontent.com/cliang1453/BOND/32f26988a58ee44eb4f50772c6d6c6eb116c83cf/dataset/wikigold_distant/train.json
    checksum: "a33049a221a65eee9bf4a3fd1474c457"
    extra: true
