task: say
dataset_path: json
dataset_kwargs: {data_files: {test: task/test.jsonl}}
test_split: test
output_type: generate_until
process_docs: !function words.with_word
doc_to_text: "{{question}}"
doc_to_target: "{{word}}"
generation_kwargs: {until: ["\n"], max_gen_toks: 3, do_sample: false}
filter_list: [{name: word, filter: [{function: regex, regex_pattern: "(\\w+)"}, {function: take_first}]}]
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
