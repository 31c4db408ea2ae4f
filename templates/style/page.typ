#set page(paper: "$papersize$", margin: (x: 50% - 3.2in, y: 0.9in), numbering: "1")
