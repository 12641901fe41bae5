commands! {}
