# Each dataset that the book knows, with the fields of `Source` in sources.py.
cifar100:
  title: CIFAR-100
  credit: Krizhevsky 2009
  tests: 10000
entity13:
  title: Entity13
  credit: ImageNet, in BREEDS' groups (Santurkar et al. 2021)
  where: https://image-net.org, as imagenet/train/<WordNet id>/ and imagenet/val/<WordNet id>/
living17:
  title: Living17
  credit: ImageNet, in BREEDS' groups (Santurkar et al. 2021)
  where: https://image-net.org, as imagenet/train/<WordNet id>/ and imagenet/val/<WordNet id>/
tiny-entity13:
  title: Tiny Entity13
  credit: Stanford CS231n's Tiny ImageNet, in BREEDS' groups (Santurkar et al. 2021)
birds150:
  title: Birds
  credit: Gerald Piosenka, on Kaggle
  targets: 25
  # These are not among the 525 names as spelled. Most have a twin there, as FLAMINGO has.
  unused:
  - COUCHS KINGBIRD
  - CROWNED PIGEON
  - FLAMINGO
  - HORNBILL
  - PELICAN
  - RED THROATED BEE EATER
  - ROBIN
  - SPOONBILL
  - STRAWBERRY FINCH
  - WESTERN MEADOWLARK
birds525:
  title: Birds-525
  credit: Gerald Piosenka, on Kaggle
  targets: 25
birds385:
  title: Other birds
  credit: Gerald Piosenka, on Kaggle
  targets: 25
butterflies100:
  title: Butterflies
  credit: Gerald Piosenka, on Kaggle; further names from Stevens et al. 2024
rare-species:
  title: Rare Species
  credit: Stevens et al. 2024
  where: imageomics/rare-species
flowers102:
  title: Flowers
  credit: Nilsback and Zisserman 2008
  tests: 6149
  template: a photo of a {}, a type of flower.
  renamed:
    lotus lotus: lotus
dtd:
  title: DTD
  credit: Cimpoi et al. 2014
  tests: 1880
  template: '{} texture.'
eurosat:
  title: EuroSAT
  credit: Helber et al. 2019
  where: https://github.com/phelber/EuroSAT
  tests: 8100  # in CoOp's split
  template: a centered satellite photo of {}.
  renamed:
    AnnualCrop: Annual Crop Land
    HerbaceousVegetation: Herbaceous Vegetation Land
    Highway: Highway or Road
    Industrial: Industrial Buildings
    Pasture: Pasture Land
    PermanentCrop: Permanent Crop Land
    Residential: Residential Buildings
    SeaLake: Sea or Lake
pets:
  title: Pets
  credit: Parkhi et al. 2012
  tests: 3669
  template: a photo of a {}, a type of pet.
cars:
  title: Cars
  credit: Krause et al. 2013
  where: Stanford Cars, as torchvision's stanford_cars/
  tests: 8041
ucf101:
  title: UCF101
  credit: Soomro et al. 2012
  where: its makers, with a frame of each video as ucf101-frames/<class>/<video's name>.jpg
