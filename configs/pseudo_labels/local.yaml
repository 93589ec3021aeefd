name: local
model: Qwen/Qwen2.5-7B-Instruct
max_tokens: 12
examples: 4 # training walks shown for each class
